"""`fewlabels label`."""

from pathlib import Path

import click

from fewlabels.cli import options


@click.command("label")
@click.argument("path", metavar="[PROJECT | DATA]", type=click.Path(path_type=Path), required=False)
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="Default: any free port.")
@click.option(
    "--images",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The folder of the pictures that cells name, if the project does not know it.",
)
@options.who_option
@click.option(
    "--share",
    metavar="ADDRESS",
    help="Let colleagues label: listen on this address of yours, and give them a link.",
)
@click.option("--no-browser", is_flag=True, help="Print the link without opening it.")
def label_command(
    path: Path | None,
    port: int,
    images: Path | None,
    who: str | None,
    share: str | None,
    no_browser: bool,
) -> None:
    """Do the whole job in your browser. Each answer is saved as it is given.

    With a data file, a folder of pictures or nothing, the page starts a project, in the present
    folder, or reopens one.

    \b
    Example:
      fewlabels label tickets.xlsx
    """
    import signal
    import threading
    import webbrowser

    from fewlabels.web.server import serving

    with serving(path, share=share, port=port, images=images, who=who) as server:
        click.echo(f"Labelling at {server.shared_link or server.own_link}")
        if server.shared_link:
            click.echo(f"Give colleagues that link. Keep this one to yourself: {server.own_link}")
        elif share:
            click.echo("Keep that link to yourself. A project's Results has one for colleagues.")
        click.echo("Ctrl+C stops the page; every answer is already saved.")
        if not no_browser:
            threading.Thread(target=webbrowser.open, args=[server.own_link], daemon=True).start()
        # Being asked to end is like Ctrl+C: temporary copies of the rows are removed.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        server.run()
