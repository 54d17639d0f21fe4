"""The Learn page: graph-based tracking in seven short steps."""

from kgdst.ui import shell
from kgdst.ui.learn import steps

shell.begin_page("Learn")
step = steps.choose()
with shell.explaining():
    steps.show(step)
steps.footer(step)
