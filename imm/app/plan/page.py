from imm.app.browser.page import Page
from imm.app.browser.shell import Shell
from imm.app.html import Node
from imm.app.plan.view import start_view


class PlanPage(Page[None]):
    name = "plan"

    def view(self) -> Node:
        return start_view()


def create(shell: Shell) -> PlanPage:
    return PlanPage(shell, None)
