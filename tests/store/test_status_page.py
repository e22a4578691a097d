"""status.html stays small, whatever is in input/."""

from store.payments import job


def test_it_lists_two_hundred_files_and_points_to_the_rest(mount):
    m = mount(job())
    for number in range(230):
        m.put(f"{number}.pdf", "x")
    page = (m.path / "status.html").read_text()
    assert page.count(".pdf</td>") == 200 and "status.csv has more" in page
