"""`fewlabels label`."""

from pathlib import Path

import click

from fewlabels.cli import options


@click.command("label")
@options.project_argument
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="Default: any free port.")
@click.option(
    "--images",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Show the pictures that cells name, if they are in this folder.",
)
@options.who_option
@click.option(
    "--share",
    metavar="ADDRESS",
    help="Let colleagues in: listen on this address of yours, and put a token in the link.",
)
@click.option("--no-browser", is_flag=True, help="Print the link without opening it.")
def label_command(
    path: Path, port: int, images: Path | None, who: str | None, share: str | None, no_browser: bool
) -> None:
    """Label rows in your browser. Each answer is saved as it is given.

    \b
    Example:
      fewlabels label tickets.fl
    """
    import logging
    import secrets
    import socket
    import threading
    import webbrowser
    from contextlib import closing

    from waitress import create_server

    from fewlabels.errors import InputError
    from fewlabels.web.app import create_app
    from fewlabels.web.background import Background

    project = options.open_project(path)
    address, token = (share, secrets.token_urlsafe(24)) if share else ("127.0.0.1", None)
    try:
        listener = socket.create_server((address, port))
    except OSError as error:
        raise InputError(f"Cannot listen on {address}, port {port}: {error.strerror}.") from error
    # Waitress warns whenever a request waits for a thread, which is no news to the user.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    with closing(Background(path)) as background:
        app = create_app(project, background, images=images, token=token, who=who)
        server = create_server(app, sockets=[listener])
        host = socket.gethostname() if address == "0.0.0.0" else address
        link = f"http://{host}:{listener.getsockname()[1]}/" + (f"?token={token}" if token else "")
        click.echo(f"Labelling at {link}\nCtrl+C stops the page; every answer is already saved.")
        if not no_browser:
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
        server.run()
