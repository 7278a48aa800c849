"""What `set` chooses."""

from __future__ import annotations

from dataclasses import dataclass

CHOICES = {"missing": ("secured", "optimistic", "delete", "ignore"), "tests": ("interval", "point")}


@dataclass(frozen=True, slots=True)
class Settings:
    missing: str = "secured"
    tests: str = "interval"
