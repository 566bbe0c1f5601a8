import io

from harness.formats import Source
from reviewapp.review.importing import Import


def import_file(project, file, data, agent=""):
    job = Import(project, Source(file, io.BytesIO(data)), agent)
    list(job.run())
    return job
