from imm.app.html import Node, h


def start_view() -> Node:
    return h("div", h("div.intro", h("h1", "Explore", tabindex=-1)))
