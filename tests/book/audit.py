"""Runs first in each kernel of the tests. It prints what a cell hides, so that nbval sees an output that was not stored."""


def _audit(shell):
    import gc
    import json
    import re
    from functools import cache
    from pathlib import Path

    from matplotlib.figure import Figure

    import derivations
    from derivations import Line, Step

    gc.set_threshold(200_000)  # as in conftest.py
    made, displayed, shown, complaints, seen = [], [], [], [], set()
    make, display, format_, save = Step.__init__, Step._shown, shell.display_formatter.format, Figure.savefig

    def bare(text):
        return re.sub(r"\\color\{.*?\}|[{}\s]", "", text)

    @cache
    def book():
        files = (Path(derivations.__file__).parents[1] / "notebooks").glob("*.ipynb")
        cells = (cell for file in files for cell in json.loads(file.read_bytes())["cells"])
        outputs = (output.get("data", {}) for cell in cells for output in cell.get("outputs", []))
        return bare("".join(line for data in outputs for line in data.get("text/markdown", [])))

    def on_no_page():
        """The steps under those that a cell displayed, which neither this kernel nor a stored chapter shows."""
        seen.update(displayed)
        under = {line for step in displayed for line in step.ancestry if isinstance(line, Step)} - seen
        seen.update(under)
        return [step for step in under if bare(Line(step.name, step.expr)._shown()) not in book()]

    def displaying(step):
        displayed.append(step)
        return display(step)

    def making(step, *arguments, **keywords):
        make(step, *arguments, **keywords)
        made.extend([] if step._is_ours else [step])

    def formatting(*arguments, **keywords):
        data, metadata = format_(*arguments, **keywords)
        shown.append(data.get("text/markdown", ""))
        return data, metadata

    def saving(figure, *arguments, **keywords):
        for axes in figure.axes:
            named = [line for line in axes.lines if not line.get_label().startswith("_")]
            if len({(line.get_linestyle(), line.get_marker()) for line in named}) < len(named):
                complaints.append("two curves differ in colour alone")
        return save(figure, *arguments, **keywords)

    def after_a_cell(_):
        text = "\n".join(shown)
        if hidden := [step for step in made if display(step) not in text]:
            complaints.append(f"{len(hidden)} of {len(made)} steps are not shown: {hidden}")
        if missing := on_no_page():
            complaints.append(f"{len(missing)} steps that lead here are not shown in any chapter: {missing}")
        print(*complaints, sep="\n", end="")
        for each in (made, displayed, shown, complaints):
            each.clear()

    Step.__init__, Step._shown = making, displaying
    shell.display_formatter.format, Figure.savefig = formatting, saving
    shell.events.register("post_run_cell", after_a_cell)


if "get_ipython" in globals():
    _audit(globals()["get_ipython"]())
