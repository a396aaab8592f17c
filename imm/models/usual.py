"""The analyses that a plan offers."""

# How a plan may fit its two conditions, in the page's words.
ANALYSES = {
    "usual": "As on the Fit page",
    "separate": "No parameter shared",
    "shared": "Other parameters shared",
}
