from imm.app.browser.page import Page
from imm.app.browser.shell import Shell
from imm.app.html import Node
from imm.app.fit.view import start_view


class FitPage(Page[None]):
    name = "fit"

    def view(self) -> Node:
        return start_view()


def create(shell: Shell) -> FitPage:
    return FitPage(shell, None)
