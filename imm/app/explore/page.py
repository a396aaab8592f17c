from imm.app.browser.page import Page
from imm.app.browser.shell import Shell
from imm.app.html import Node
from imm.app.explore.view import start_view


class ExplorePage(Page[None]):
    name = "explore"

    def view(self) -> Node:
        return start_view()


def create(shell: Shell) -> ExplorePage:
    return ExplorePage(shell, None)
