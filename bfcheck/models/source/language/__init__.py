"""The Stan language: its tokens, trees and types, and the parser that builds them."""
