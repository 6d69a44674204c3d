import pytest


@pytest.fixture
def small_blocks(monkeypatch):
    """Make even a tiny file span several chunks."""
    monkeypatch.setattr("impasto.formats.table.BLOCK_ROWS", 3)
    monkeypatch.setattr("impasto.formats.rows.text.BLOCK_BYTES", 200)
