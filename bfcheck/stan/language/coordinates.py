"""The names of a model's unconstrained coordinates, such as `b.2.1`."""


def parameter_of(coordinate: str) -> str:
    return coordinate.replace(":", ".").partition(".")[0]


def element_of(coordinate: str) -> str:
    """Returns a coordinate such as `b.2.1` as Stan writes it, `b[2, 1]`."""
    name, *indices = coordinate.split(".")
    return f"{name}[{', '.join(indices)}]" if indices else name
