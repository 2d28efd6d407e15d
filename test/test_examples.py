import numpy as np
import pytest
import worked


def medians(example):
    results = [example(seed) for seed in range(20)]
    return {name: np.median([result[name] for result in results]) for name in results[0]}


def test_boxes():
    expected = {'light_g': 410, 'heavy_g': 505, 'even_chance_g': 460}
    assert medians(worked.boxes) == pytest.approx(expected, abs=5)


def test_tray():
    assert [worked.tray(seed)['heaps'] for seed in range(10)] == [3] * 10


def test_cup():
    figures = medians(worked.cup)
    assert figures['lift_cm'] == pytest.approx(26, abs=1.5)
    assert figures['spread_cm'] == pytest.approx(1, abs=0.25)
    assert figures['roughness_cm'] < 0.2


def test_wiping():
    figures = medians(worked.wiping)
    assert figures['alone_wrong_%'] == pytest.approx(14, abs=1)
    assert 1 < figures['forward_wrong_%'] < 2.2
    assert (
        figures['forward_switches'] < 1.5 * figures['true_switches'] < figures['alone_switches'] / 5
    )
