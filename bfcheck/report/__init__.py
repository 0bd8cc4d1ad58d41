"""Shows results as text and pictures. Nothing is decided here.

A function in `documents` turns a result into a `Document`, which says what to show. A module in
`formats` renders any document.
"""
