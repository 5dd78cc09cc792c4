import json
import sys

from matplotlib.figure import Figure

figure = Figure(figsize=(7.5, 3.4), layout="constrained")
axes = figure.subplots()
for label, times in json.load(sys.stdin).items():
    axes.step([0, *times], range(len(times), -1, -1), where="post", label=label)
axes.set(xlabel="simulated seconds after the first pass", ylabel="overdue reminders", xlim=0, ylim=0)
axes.spines[["top", "right"]].set_visible(False)
axes.legend(frameon=False)
figure.savefig(sys.argv[1], dpi=110, metadata={"Software": None})
