import pytest

from mixture_nodes.errors import InputError
from mixture_nodes.settings.config import Overrides, make_settings, read_config
from mixture_nodes.settings.parameters import NODES, ContactSettings, TrajectorySettings
from mixture_nodes.settings.robots import ROBOTS


@pytest.fixture
def config(tmp_path):
    def read(text, full_name='/left/contact_tracker'):
        (tmp_path / 'c.yaml').write_text(text)
        return read_config(tmp_path / 'c.yaml', 'contact_tracker', full_name)

    return read


@pytest.mark.parametrize(
    'key', ['contact_tracker', '/**', '/**/contact_tracker', '/left/*', '/left/contact_tracker']
)
def test_each_way_of_naming_the_node_applies(key, config):
    values = config(f'{key}:\n  ros__parameters: {{rate_hz: 100, speed_noise_m_s: 1e-3}}')
    settings = make_settings(ContactSettings, values)
    assert (settings.rate_hz, settings.speed_noise_m_s) == (100.0, 0.001)


def test_own_values_win_and_other_nodes_are_left_alone(config, tmp_path):
    values = config(
        'left: {contact_tracker: {ros__parameters: {rate_hz: 20, model: m.yaml}}}\n'
        '/right/contact_tracker: {ros__parameters: {rate_hz: 30}}\n'
        '/**: {ros__parameters: {rate_hz: 10, latch: true}}\n'
        'controller_manager: {ros__parameters: {update_rate: 500}}'
    )
    assert values == {'rate_hz': 20, 'model': str(tmp_path / 'm.yaml'), 'latch': True}


@pytest.mark.parametrize(
    ('text', 'message'),
    [
        ('contact_traker: {ros__parameters: {rate_hz: 5}}', 'did you mean contact_tracker'),
        ('/right/contact_tracker: {ros__parameters: {rate_hz: 5}}', 'did you mean /left/contact'),
        ('contact_tracker: {ros__parameters: {rate_hertz: 5}}', 'did you mean rate_hz'),
        ('/**: {ros__parameters: {wrenchtopic: a}}', 'did you mean wrench_topic'),
        (
            'contact_tracker: {ros__parameters: {latch: true}}',
            'contact_tracker has no parameter latch',
        ),
        ('contact_tracker: {ros_parameters: {rate_hz: 5}}', 'two underscores'),
        ('rate_hz: 5', 'ros__parameters'),
        ('/**: {ros__parameters: {rate_hz: 5, rate_hz: 6}}', 'rate_hz is given twice'),
        ('/**: {ros__parameters: {rate_hz: [5', 'not usable YAML'),
        ('a: &a [1]\nb: *a', 'aliases'),
        pytest.param('[' * 50 + ']' * 50, 'limits of 12 levels', id='deep'),
        pytest.param('#' * 4_000_001, 'limit of 4 MB', id='large'),
    ],
)
def test_mistakes_in_a_file_are_named(text, message, config):
    with pytest.raises(InputError, match=message):
        config(text)


@pytest.mark.parametrize(
    ('name', 'value'),
    [
        ('rate_hz', float('nan')),
        ('rate_hz', 0),
        ('rate_hz', True),
        ('rate_hz', 'fast'),
        ('robot', 'ur5'),
        ('wrench_sign', 0.5),
        ('feed_forward', 'yes'),
        ('max_speed', [1]),
        ('max_speed', [1, float('inf')]),
        ('min_stiffness', [5000, 1]),
        ('controller_joints', 'elbow'),
    ],
)
def test_bad_values_are_refused_by_name(name, value):
    with pytest.raises(InputError, match=f'parameter {name} must'):
        make_settings(TrajectorySettings, {name: value})


@pytest.mark.parametrize('robot', ROBOTS)
def test_a_preset_fits_every_node_and_yields_to_the_user(robot):
    for kind in list(NODES.values())[:3]:
        settings = Overrides(['-p', f'robot:={robot}', '-p', 'tool_frame:=7']).settings(kind)
        assert settings.wrench_topic == ROBOTS[robot].get('wrench_topic', 'wrench')
        assert settings.tool_frame == '7'
