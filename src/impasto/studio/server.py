"""viser's server, closed to all but its own page.

viser has no settings for any of this, so its version is pinned and every guard has a test.
"""

import io
import ipaddress
import socket
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from http import HTTPStatus
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit

import viser
from viser import _messages as messages
from websockets.asyncio.server import ServerConnection, serve
from websockets.http11 import Request, Response

from impasto.errors import InputError

# viser's page is one inline script, which unpacks itself and its workers.
_POLICY = (
    "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; "
    "frame-ancestors 'none'; form-action 'none'"
)


class Server(viser.ViserServer):
    def __init__(self, host: str, port: int) -> None:
        try:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            listener = socket.create_server((host, port), family=family)
        except (OSError, OverflowError, UnicodeError) as error:
            raise InputError(
                f"{host}, port {port}: cannot listen there. Choose another --port or --host."
            ) from error

        def serve_guarded(handler: Any, *_: object, process_request: Any, **options: Any) -> serve:
            guard = partial(_answer, host, process_request)
            return serve(handler, sock=listener, process_request=guard, **options)

        with (
            patch("websockets.asyncio.server.serve", serve_guarded),
            redirect_stdout(io.StringIO()),
        ):
            super().__init__(host, port, label="Impasto", verbose=False)
        self.address: tuple[str, int] = listener.getsockname()[:2]

    def stop(self) -> None:
        with redirect_stdout(io.StringIO()):
            super().stop()

    def request_share_url(self, verbose: bool = True) -> None:
        """viser would open a public tunnel, at any client's request."""

    def limit_uploads(self, most: int, refuse: Callable[[str], None]) -> None:
        """Drop a file of over `most` bytes before any of it is kept, and pass on its name."""
        gui, wire = self.gui, self._websock_server

        def start(client: Any, upload: messages.FileTransferStartUpload) -> None:
            if upload.size_bytes <= most:
                gui._handle_file_transfer_start(client, upload)
                return
            # These two free the page's button, and close its progress bar.
            button, transfer = upload.source_component_uuid, upload.transfer_uuid
            wire.queue_message(messages.FileTransferPartAck(button, transfer, 0, 0))
            wire.queue_message(messages.RemoveNotificationMessage(f"upload-{transfer}"))
            refuse(upload.filename)

        def add(client: Any, part: messages.FileTransferPart) -> None:
            state = gui._current_file_upload_states.get(part.transfer_uuid)
            if state and state["transferred_bytes"] + len(part.content) > most:
                del gui._current_file_upload_states[part.transfer_uuid]
                refuse(state["filename"])
            gui._handle_file_transfer_part(client, part)

        wire.unregister_handler(messages.FileTransferStartUpload)
        wire.unregister_handler(messages.FileTransferPart)
        wire.register_handler(messages.FileTransferStartUpload, start)
        wire.register_handler(messages.FileTransferPart, add)


def assign(control: Any, value: object) -> None:
    """mypy takes the values of viser's controls to be read-only."""
    control.value = value


def _answer(
    listening: str,
    serve_files: Callable[[ServerConnection, Request], Response | None],
    connection: ServerConnection,
    request: Request,
) -> Response | None:
    """None lets a WebSocket through."""
    host, origin = (",".join(request.headers.get_all(name)) for name in ("Host", "Origin"))
    if not _is_ours(host, listening) or origin not in ("", f"http://{host}"):
        return connection.respond(HTTPStatus.FORBIDDEN, "Only the studio's own page may ask.\n")
    # A query could point the page at another server, which would then run scripts as this origin.
    if request.path != "/":
        return connection.respond(HTTPStatus.NOT_FOUND, "The studio is at /.\n")
    if response := serve_files(connection, request):
        response.headers["Content-Security-Policy"] = _POLICY
    return response


def _is_ours(host: str, listening: str) -> bool:
    """Any other name could be a stranger's, made to resolve to this machine."""
    try:
        name = urlsplit(f"//{host}").hostname or ""
        return name in ("localhost", listening.lower()) or bool(ipaddress.ip_address(name))
    except ValueError:
        return False
