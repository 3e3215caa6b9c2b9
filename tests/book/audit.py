"""Runs first in each kernel of the tests. It prints what a cell hides, so that nbval sees an output that was not stored."""


def _audit(shell):
    import gc

    from matplotlib.figure import Figure

    from derivations import Step

    gc.set_threshold(200_000)  # as in conftest.py
    made, shown, complaints = [], [], []
    make, format_, save = Step.__init__, shell.display_formatter.format, Figure.savefig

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
        if hidden := [step for step in made if step._shown() not in text]:
            complaints.append(f"{len(hidden)} of {len(made)} steps are not shown: {hidden}")
        print(*complaints, sep="\n", end="")
        for each in (made, shown, complaints):
            each.clear()

    Step.__init__, shell.display_formatter.format, Figure.savefig = making, formatting, saving
    shell.events.register("post_run_cell", after_a_cell)


if "get_ipython" in globals():
    _audit(globals()["get_ipython"]())
