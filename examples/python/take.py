"""Uses libmoonrank from Python, with only the standard library: take.py LIBRARY CONFIG"""

import sys
from ctypes import (CDLL, POINTER, Structure, byref, c_char, c_char_p, c_int, c_int64, c_size_t,
                    c_uint32, c_void_p, sizeof)


def fields(kind, names):
    return [(name, kind) for name in names.split()]


class Error(Structure):
    _fields_ = [("code", c_int), ("text", c_char * 508)]


# A structure that begins with `size` may stop early. The fields after it keep their defaults.
class Job(Structure):
    _fields_ = [("size", c_size_t), ("id", c_char_p), ("state", c_int),
                *fields(c_int64, "submit eligible start deadline time_limit nodes cpus")]


class Offer(Structure):
    _fields_ = [("size", c_size_t), *fields(c_char_p, "partitions accounts queues"),
                *fields(c_int64, "nodes time_limit cpus")]


class Row(Structure):
    _fields_ = [*fields(c_char_p, "id partition"), ("state", c_int),
                *fields(c_uint32, "tier priority")]


library = CDLL(sys.argv[1])
library.mr_open.restype = c_void_p


def call(name, *arguments):
    """Calls a function whose last parameter is an mr_error."""
    error = Error()
    result = getattr(library, name)(*arguments, byref(error))
    if result in (None, -1):
        sys.exit(error.text.decode())
    return result


def make(kind, **values):
    """Returns a structure with the library's defaults, and then these values."""
    made = kind()
    call(f"mr_{kind.__name__.lower()}_init", byref(made), c_size_t(sizeof(made)))
    for name, value in values.items():
        setattr(made, name, value)
    return byref(made)


now = c_int64(1741003200)
engine = c_void_p(call("mr_open", sys.argv[2].encode(), None))
for job_id, cpus, hours in [(b"long", 2, 8), (b"wide", 64, 1), (b"short", 2, 2)]:
    job = make(Job, id=job_id, cpus=cpus, time_limit=3600 * hours, submit=now.value - 3600)
    call("mr_submit", engine, job, now)

rows = (POINTER(Row) * 10)()
count = call("mr_take_fitting", engine, make(Offer, cpus=8), now, rows, c_size_t(len(rows)))
for row in rows[:count]:
    print(row.contents.id.decode(), "starts with priority", row.contents.priority)
library.mr_engine_free(engine)
