"""Print what a colcon workspace needs from pip where there is no ROS installation."""

import configparser
import sys
from pathlib import Path

checkout, setup = Path(sys.argv[1]), configparser.ConfigParser()
setup.read(checkout / 'setup.cfg')
print(setup['options']['install_requires'], (checkout / 'cmake/requirements.txt').read_text())
