"""`bfcheck doctor`: check the installation."""

from bfcheck.cli import options
from bfcheck.cli.exits import Exit
from bfcheck.cli.output import Output


def doctor(formats: options.Formats = None, outputs: options.Outputs = None) -> Exit:
    """Show what is installed, and test each engine.

    Exits 2 if an engine is installed but does not work.
    """
    from bfcheck.parallel.pool import Pool
    from bfcheck.parallel.progress import Progress
    from bfcheck.workflows.doctor import check_installation

    output = Output(formats, outputs)
    with Pool(workers=1, progress=Progress()) as pool:
        installation = check_installation(pool)
    output.publish([installation])
    is_broken = any(each.status == "broken" for each in installation.components)
    return Exit.ERROR if is_broken else Exit.PASS
