"""The pip build. It compiles the messages with the CMakeLists.txt that colcon uses.

pip does not tell a build which extras were asked for, so the messages are built wherever they
can be. Elsewhere the library and the offline commands install without them.
"""

import importlib.util
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext


def can_build_messages() -> bool:
    has_wheels = (sys.platform, platform.machine()) == ('linux', 'x86_64')
    compilers = os.environ.get('CC', 'cc'), os.environ.get('CXX', 'c++')
    has_compilers = all(shutil.which(compiler.split()[0]) for compiler in compilers)
    return has_wheels and has_compilers and sys.version_info < (3, 14)


def data_files(root: Path, patterns: list[str], prefix: str = '') -> list[tuple[str, list[str]]]:
    files = [file for pattern in patterns for file in root.glob(pattern) if file.is_file()]
    return [
        (str(prefix / file.parent.relative_to(root)), [str(file)])
        for file in files
        if file.suffix != '.pyc'
    ]


class BuildMessages(build_ext):
    """Run CMake, then hand what it installed to setuptools."""

    def run(self) -> None:
        build = Path(self.build_temp).resolve()
        shutil.rmtree(build, ignore_errors=True)  # Its cache names an earlier build's tools.
        staged = build / 'staged'
        ros = Path(importlib.util.find_spec('rosidl_adapter').origin).parents[4]
        environment = {**os.environ, 'AMENT_PREFIX_PATH': str(ros), 'CMAKE_PREFIX_PATH': str(ros)}
        options = {
            'BUILD_TESTING': 'OFF',
            'CMAKE_INSTALL_PREFIX': staged,
            'CMAKE_SHARED_LINKER_FLAGS': f'-Wl,-rpath-link,{ros}/lib',
            'PYTHON_INSTALL_DIR': 'python',
            'Python3_EXECUTABLE': sys.executable,
        }
        defines = [f'-D{name}={value}' for name, value in options.items()]
        for arguments in (
            ['-S', '.', '-B', build, '-G', 'Ninja', '-Wno-dev', *defines],
            ['--build', build, '--target', 'install'],
        ):
            subprocess.run(['cmake', *arguments], check=True, env=environment)

        built = staged / 'python' / 'mixture_nodes'
        package = Path('.' if self.editable_mode else self.build_lib, 'mixture_nodes')
        for folder in 'msg', 'action':
            shutil.copytree(built / folder, package / folder, dirs_exist_ok=True)
        for library in built.glob('*.so'):
            shutil.copy(library, package)
        installed = ['include/**/*', 'lib/**/*', 'share/**/*']
        self.distribution.data_files[:] = data_files(staged, installed)
        if self.editable_mode:  # setuptools leaves data files out of editable wheels.
            self.run_command('install_data')

    def get_outputs(self) -> list[str]:
        return []

    def get_output_mapping(self) -> dict[str, str]:
        return {}


messages = {
    'setup_requires': Path('cmake/requirements.txt').read_text().split(),
    'ext_modules': [Extension('mixture_nodes.messages', sources=[])],
    'cmdclass': {'build_ext': BuildMessages},
}
shared = data_files(Path(), ['config/*', 'msg/*', 'resource/**/*'], 'share/mixture_nodes')
setup(data_files=shared, **(messages if can_build_messages() else {}))
