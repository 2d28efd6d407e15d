"""python -m mixture_nodes.cli"""

import sys

from .main import main

sys.exit(main())
