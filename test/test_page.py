"""The report, in a real browser with no network."""

import os
import shutil

import pytest
from synthetic import saved, wiping_table

MARKUP = '<img src=x onerror="document.title=1">'


@pytest.fixture
def page(mixture, trained, tmp_path):
    table = wiping_table(0).replace({'sliding': MARKUP})
    mixture('train', 'contact', saved(table, tmp_path / 'a.csv'), '-o', tmp_path / 'm.yaml')
    table.loc[table.time.between(2.5, 2.7), 'fy'] += 9
    models = ['--contact', tmp_path / 'm.yaml']
    models += [
        word
        for kind in ('anomaly', 'trajectory')
        for word in (f'--{kind}', trained / f'{kind}.yaml')
    ]
    mixture('report', saved(table, tmp_path / '<b>run.csv'), *models, '-o', tmp_path / 'page.html')
    return tmp_path / 'page.html'


def test_the_page_holds_no_markup_of_the_users_and_loads_nothing(page):
    text = page.read_text()
    assert '<img src=x' not in text and '<b>run' not in text and '<script src' not in text
    assert 'alarm: fy' in text


@pytest.mark.browser
def test_the_page_draws_and_zooms_as_one(page):
    from selenium import webdriver
    from selenium.webdriver.support.wait import WebDriverWait

    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which('chromium')
    flags = 'headless disable-gpu disable-quic no-first-run disable-background-networking '
    flags += 'disable-component-update disable-sync'
    for flag in [*flags.split(), 'window-size=1300,1500', *['no-sandbox'] * (os.geteuid() == 0)]:
        options.add_argument(f'--{flag}')
    with webdriver.Chrome(
        options, webdriver.ChromeService(shutil.which('chromedriver'))
    ) as browser:
        browser.set_network_conditions(offline=True, latency=0, throughput=0)
        browser.get(page.as_uri())
        plots = WebDriverWait(browser, 20).until(
            lambda b: b.find_elements('css selector', '.nsewdrag')
        )
        assert len(plots) == 6 and browser.title == '<b>run.csv'
        assert MARKUP in [
            each.text for each in browser.find_elements('css selector', '.legendtext')
        ]

        def spans():
            layout = "const l = document.querySelector('.js-plotly-plot').layout;"
            return browser.execute_script(
                layout + 'return [l.xaxis, l.xaxis6].map(a => a.range[1] - a.range[0])'
            )

        whole = spans()[0]
        webdriver.ActionChains(browser).click_and_hold(plots[0]).move_by_offset(
            100, 0
        ).move_by_offset(100, 0).release().perform()
        WebDriverWait(browser, 10).until(lambda _: spans()[0] < whole / 3)
        assert spans()[0] == spans()[1]
        assert not [entry for entry in browser.get_log('browser') if entry['level'] == 'SEVERE']
