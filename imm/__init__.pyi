# What editors and type checkers see of the names that __init__.py loads on first use.

from imm.data.options import Question as Question
from imm.data.reader import read as read
from imm.data.trials import Trials as Trials
from imm.errors import InputError as InputError
from imm.export.bmm_script import bmm_code as bmm_code
from imm.export.python_script import python_code as python_code
from imm.export.report import report as report
from imm.export.spreadsheets import safe_csv as safe_csv
from imm.fitting.all_models import compare_all as compare_all
from imm.fitting.fit import fit as fit
from imm.models.model import Model as Model
from imm.models.parameter import Parameter as Parameter
from imm.models.registry import *  # noqa: F403 (MODELS, and each model's d* and r*)
from imm.planning.findings import Plan as Plan
from imm.planning.plan import plan as plan
from imm.plots.catalogue import Figures as Figures
from imm.plots.rivals import comparison_figure as comparison_figure
from imm.results.comparison import compare as compare
from imm.results.description import describe as describe
from imm.results.project import load_project as load_project
from imm.results.project import save_project as save_project
from imm.results.replicates import simulate as simulate
from imm.results.result import Result as Result
from imm.results.result import load as load
from imm.site.examples import fennell_2023 as fennell_2023

__version__: str
