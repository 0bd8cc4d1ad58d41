"""`bfcheck doctor`: check the installation."""

from bfcheck.cli import options
from bfcheck.cli.exits import Exit
from bfcheck.cli.running import pool_of


def doctor(output: options.PlainOutput) -> Exit:
    """Show what is installed, and test each engine.

    Exits 2 if an engine is installed but does not work.
    """
    from bfcheck.workflows.doctor import check_installation

    with pool_of(workers=1) as pool:
        installation = check_installation(pool)
    output.publish([installation])
    is_broken = any(each.status == "broken" for each in installation.components)
    return Exit.ERROR if is_broken else Exit.PASS
