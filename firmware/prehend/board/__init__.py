"""Board files: one TOML description of a limb, its wiring, its functions and its wearer."""

from prehend.board.load import load_board
from prehend.board.schema import Board

__all__ = ["Board", "load_board"]
