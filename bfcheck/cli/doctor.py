from bfcheck.cli import options
from bfcheck.cli.exits import Exit


def doctor(formats: options.Formats = None, outputs: options.Outputs = None) -> Exit:
    """Show what is installed, and test each engine.

    Exits 2 if an engine is installed but does not work.
    """
    from bfcheck.cli.output import Output
    from bfcheck.runner.doctor import examine
    from bfcheck.runner.pool import Pool
    from bfcheck.runner.progress import Progress

    output = Output(formats, outputs)
    with Pool(workers=1, progress=Progress()) as pool:
        installation = examine(pool)
    output.emit(installation.to_dict(), lambda terminal: terminal.installation(installation))
    return (
        Exit.ERROR
        if any(each.status == "broken" for each in installation.components)
        else Exit.PASS
    )
