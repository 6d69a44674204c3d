"""Who may drive the studio, and what they can reach. Every server here is the test's own."""

import http.client
import io
import os
import queue
import shlex
import subprocess
import sys
import zipfile
from pathlib import Path

import msgspec
import psutil
import pytest
import viser
from formats import other_files
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

import impasto
from impasto.studio import Studio
from impasto.studio.files import Files
from impasto.studio.orders import Order, Part
from impasto.studio.server import Server


@pytest.fixture(scope="module")
def server():
    yield (started := Server(Studio.__init__.__kwdefaults__["host"], 0))
    started.stop()


@pytest.fixture
def files():
    yield (opened := Files())
    opened.close()


def socket(server, origin=None):
    address = f"127.0.0.1:{server.address[1]}"
    return connect(
        f"ws://{address}/",
        origin=origin or f"http://{address}",
        subprotocols=[f"viser-v{viser.__version__}"],
        proxy=None,
    )


def send(connection, type, **fields):
    connection.send(msgspec.msgpack.encode({"type": type, **fields}))


def get(server, path="/", **headers):
    connection = http.client.HTTPConnection(*server.address)
    connection.request("GET", path, headers=headers)
    return connection.getresponse()


def test_it_listens_on_loopback_alone_and_says_when_the_port_is_taken(server):
    own = [c.laddr for c in psutil.Process().net_connections() if c.status == "LISTEN"]
    assert [address.ip for address in own if address.port == server.address[1]] == ["127.0.0.1"]
    with pytest.raises(impasto.InputError, match="cannot listen"):
        Server(*server.address)
    with pytest.raises(impasto.InputError, match="--device"):
        Studio(device="gpu")


@pytest.mark.parametrize("origin", ["http://other.test", "http://127.0.0.1:1", "null"])
def test_another_origin_cannot_connect(server, origin):
    with pytest.raises(InvalidStatus, match="403"):
        socket(server, origin)


def test_only_its_own_names_and_its_one_page_are_served(server):
    port = server.address[1]
    page = get(server, Host=f"localhost:{port}")
    policy = page.getheader("Content-Security-Policy")
    assert page.status == 200 and "frame-ancestors 'none'" in policy and "*" not in policy
    assert get(server, Host=f"other.test:{port}", Origin=f"http://other.test:{port}").status == 403
    for path in "/?websocket=ws://other.test", "/../_viser.py", "/index.html?playbackPath=x":
        assert get(server, path).status == 404


def test_no_tunnel_opens_and_uploads_stop_at_the_limit(server, monkeypatch):
    events = queue.Queue()
    monkeypatch.setattr("viser._viser.ViserTunnel", lambda *_: events.put("tunnel"))
    button = server.gui.add_upload_button("Open")
    server.limit_uploads(10, events.put)
    with socket(server) as connection:
        send(connection, "ShareUrlRequest")
        for name, declared, size in ("fits", 10, 10), ("large", 11, 11), ("lying", 5, 50):
            which = dict(source_component_uuid=button._impl.uuid, transfer_uuid=name)
            start = dict(filename=name, mime_type="", part_count=1, size_bytes=declared)
            send(connection, "FileTransferStartUpload", **which, **start)
            send(connection, "FileTransferPart", **which, part_index=0, content=bytes(size))
        assert [events.get(timeout=20) for _ in range(2)] == ["large", "lying"]
    assert button.value.content == bytes(10)
    assert server.request_share_url() is None and events.empty()
    assert not server.gui._current_file_upload_states


@pytest.mark.parametrize(
    "name", ["../../a.ply", "/a.ply", "C:\\b\\a.ply", "..", "", "a\0\n.ply", "é" * 300 + ".ply"]
)
def test_an_upload_lands_in_a_folder_of_its_own_whatever_its_name(files, name):
    path = files.keep(name, b"mine")
    assert str(path.resolve().parent.parent) == files._scratch.name
    assert path.read_bytes() == b"mine" and path.suffix == name[-4:] * name.endswith(".ply")
    assert files.unplaced(f"{path}: is bad") == f"{path.name}: is bad"


def test_an_upload_cannot_name_other_files(files, tmp_path):
    (tmp_path / "private.bin").write_bytes(bytes(10_000))
    mesh = other_files.glb(lambda tree: tree["buffers"][0].update(uri=f"{tmp_path}/private.bin"))
    with pytest.raises(impasto.InputError, match=r"private\.bin"):
        impasto.load(files.keep("a.glb", mesh))
    with pytest.raises(impasto.InputError, match="videos cannot be uploaded"):
        files.keep("a.mp4", b"#EXTM3U")


def test_a_mesh_with_side_files_downloads_as_a_zip(files):
    name, content = files.fetch("a.obj", lambda p: [p.touch(), p.with_suffix(".mtl").touch()])
    assert (name, zipfile.ZipFile(io.BytesIO(content)).namelist()) == ("a.zip", ["a.mtl", "a.obj"])


def test_the_command_keeps_words_and_names_whole(tmp_path):
    words = "--moss; $(echo) `a` 'b' \"c\"\nd"
    order = Order((Part("text", words),), {"quality": "normal", "avoid": "a & b"})
    order = order.mixed_with(Order((Part("image", tmp_path / "my $art.png"),)), 0.3)
    assert shlex.split(order.command("-a b.ply", {"strength": 1.0, "keep_colors": True})) == [
        *("impasto", "stylize", "./-a b.ply", "--image", "my $art.png", "--image-weight", "0.3"),
        *(f"--text={words}", "--text-weight", "0.7", "--avoid", "a & b", "--keep-colors"),
    ]
    again = Order((Part("text", words),)).mixed_with(order, 0.5)
    assert [part.weight for part in again.parts] == [0.15, 0.85] and again.options["avoid"]


def test_the_command_prints_its_address_and_leaves_nothing_when_stopped(tmp_path):
    (scan := tmp_path / "scan.xyz").write_bytes(other_files.text())
    command = [sys.executable, "-m", "impasto", "studio", scan, "--no-browser"]
    scratch = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=scratch) as process:
        address = process.stdout.readline()
        during = list(tmp_path.glob("impasto-*"))
        process.terminate()
    assert address.startswith("http://127.0.0.1:") and process.returncode == 130
    assert during and not list(tmp_path.glob("impasto-*"))


def test_a_scan_mixed_in_drops_what_only_paint_can_avoid():
    earlier = Order((Part("image", Path("a.png")),), {"avoid": "faces"})
    assert Order((Part("cloud", Path("b.ply")),)).mixed_with(earlier, 0.5).options["avoid"] is None
