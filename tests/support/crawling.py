import html
import re


def crawl(session):
    """Follow links from the first page, to one address of each shape. Every one must answer. Gives their texts."""
    pages, shapes, ahead = {}, set(), ["/"]
    while ahead:
        address = ahead.pop(0)
        shape = re.sub(r"(?<=/)\d+|(?<=/jobs/)[^/]+(?=/.)|(?<==)[^&]*", "", address)
        if shape not in shapes:
            shapes.add(shape)
            response = session.get(address)
            assert response.status_code == 200, address
            pages[address] = response.text
            ahead += map(html.unescape, re.findall(r'(?:href|src)="(/[^"#]*)', response.text))
    return pages
