"""A held-out sample of realistic Stan programs, with made-up data."""

from tests.simulate.derived.field import cognitive, posteriordb, users_guide
from tests.simulate.derived.field.program import FieldProgram

PROGRAMS: dict[str, FieldProgram] = {
    **users_guide.PROGRAMS,
    **cognitive.PROGRAMS,
    **posteriordb.PROGRAMS,
}
