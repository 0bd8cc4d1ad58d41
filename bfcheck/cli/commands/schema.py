"""`bfcheck schema`: print the schema of audit files."""

import json

from bfcheck.cli.exits import Exit


def schema() -> Exit:
    """Print the JSON Schema of audit files, for editors."""
    from bfcheck.inputs.schema import json_schema

    print(json.dumps(json_schema(), indent=2))
    return Exit.PASS
