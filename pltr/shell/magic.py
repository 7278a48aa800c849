"""The `%%pltr` cell magic, which `%load_ext pltr` adds."""

from __future__ import annotations

from typing import Any

from pltr.errors import PltrError
from pltr.model import Model


def load_ipython_extension(shell: Any) -> None:
    from IPython.core.error import UsageError
    from IPython.display import display

    shared = Model()

    def pltr(line: str, cell: str) -> None:
        """Run a cell of statements: `%%pltr [MODEL] [R=TABLE ...] [-o RESULTS]`, where each word is a variable.

        Cells that name no model share one.
        """
        words, model, output = iter(line.split()), shared, None
        try:
            for word in words:
                name, _, variable = word.rpartition("=")
                if word == "-o":
                    output = next(words, None)
                elif variable not in shell.user_ns:
                    raise UsageError(f"there is no variable `{variable}`")
                elif name:
                    model.load(name, shell.user_ns[variable])
                elif not isinstance(model := shell.user_ns[variable], Model):
                    raise UsageError(f"`{variable}` is not a pltr.Model; to load a table, write `R={variable}`")
            results = model.run(cell)
        except PltrError as error:
            raise UsageError(str(error)) from None
        display(*results)
        if output:
            shell.user_ns[output] = results

    shell.register_magic_function(pltr, "cell")
