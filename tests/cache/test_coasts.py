import numpy as np

from meiyu.cache.coasts import coastlines, is_land


def test_land_and_sea_in_either_convention_of_longitude():
    assert is_land([30], [110, 140, -100, 260]).tolist() == [[True, False, True, True]]
    assert is_land([-90, 90], [0, 180]).tolist() == [[True, True], [False, False]]


def test_the_coast_passes_shanghai_and_not_wuhan():
    points = np.vstack(coastlines((20, 40, 100, 130)))
    assert np.hypot(*(points - [121.9, 30.9]).T).min() < 0.3
    assert np.hypot(*(points - [114.3, 30.6]).T).min() > 3


def test_a_box_past_the_date_line_gets_hawaii_in_its_own_longitudes():
    points = np.vstack(coastlines((15, 25, 170, 210)))
    assert np.hypot(*(points - [204.5, 19.6]).T).min() < 1


def test_the_cuts_that_close_polygons_are_not_coast():
    for line in coastlines((-90, 90, -180, 180)):
        on_cut = (np.abs(line[:, 0]) == 180) | (line[:, 1] == -90)
        assert not (on_cut[1:] & on_cut[:-1]).any()
