"""hello.py: the ECS from Python, through the shared library and nothing but ctypes.

Usage: python3 ecs/examples/hello.py build/libashlar.so
"""
import sys
from ctypes import (CDLL, POINTER, Structure, alignment, byref, c_bool, c_char,
                    c_char_p, c_float, c_int, c_uint32, c_uint64, c_void_p, sizeof)

ASH_F32 = 10


class Error(Structure):
    _fields_ = [("status", c_int), ("message", c_char * 380)]


class Field(Structure):
    _fields_ = [("name", c_char_p), ("type", c_int), ("offset", c_uint32), ("size", c_uint32),
                ("was", c_char_p), ("quantum", c_float), ("nested", c_void_p),
                ("names", c_void_p), ("is_enum", c_bool)]


class Component(Structure):
    _fields_ = [("name", c_char_p), ("size", c_uint32), ("align", c_uint32), ("flags", c_uint64),
                ("fields", POINTER(Field)), ("field_count", c_uint32), ("initial", c_void_p),
                ("mark_members", c_void_p), ("was", c_char_p)]


class Entity(Structure):
    _fields_ = [("bits", c_uint64)]


class World(c_void_p):
    """A subclass, so that ctypes hands it back as a pointer and not as an int."""


class Position(Structure):
    _fields_ = [("x", c_float), ("y", c_float)]


ash = CDLL(sys.argv[1])
ash.ash_version.restype = c_char_p
ash.ash_world_create.restype = World
ash.ash_spawn.restype = Entity
ash.ash_get_id.restype = ash.ash_edit_id.restype = POINTER(Position)
ash.ash_hash.restype = c_uint64

err = Error()


def check(status):
    if status != 0:
        sys.exit(err.message.decode() or f"status {status}")


# What ASH_STRUCT and ASH_DEFINE would make. It must outlive the world.
fields = (Field * 2)(Field(b"x", ASH_F32, Position.x.offset, 4),
                     Field(b"y", ASH_F32, Position.y.offset, 4))
position = byref(Component(b"Position", sizeof(Position), alignment(Position), 0, fields, 2))

world = ash.ash_world_create(None, byref(err))
check(ash.ash_register(world, position, byref(err)))

stone = ash.ash_spawn(world, None)
check(ash.ash_set_id(world, stone, position, byref(Position(0, 10))))
check(ash.ash_checkpoint(world, byref(err)))
start = ash.ash_hash(world)

ash.ash_edit_id(world, stone, position).contents.y -= 1
check(ash.ash_step(world, byref(err)))
assert ash.ash_get_id(world, stone, position).contents.y == 9

check(ash.ash_restore(world, c_uint64(0), None, byref(err)))
assert ash.ash_get_id(world, stone, position).contents.y == 10 and ash.ash_hash(world) == start

print(f"Ashlar {ash.ash_version().decode()} rolled the stone back")
ash.ash_world_destroy(world)
