/* The kinds of object that a data set tells apart. Class i has the label i + 1; label 0 is the background. */
#pragma once

#include "cairn/task.h"
#include "core/arena.h"

enum { CAIRN_MAX_CLASSES = 65535 };

/* A label that the list does not have stands for itself, as its id and as its name. */
cairn_class cairn_class_of(cairn_classes classes, int label, cairn_arena *arena);

/* 0 if no class has this name. */
int cairn_label_named(cairn_classes classes, const char *name);

void cairn_sort_by_id(cairn_classes classes);

/* In a sorted list; -1 if no class has this id. */
int cairn_place_of_id(cairn_classes sorted, int id);

/* The class of an object that has only a number: obj_000005. */
cairn_class cairn_numbered_class(int id, cairn_arena *arena);

/* As a checkpoint holds them: [{"id":1,"name":"person"}]. The second is false for any other text. */
const char *cairn_classes_json(cairn_classes classes, cairn_arena *arena);
bool cairn_classes_parse(const char *json, cairn_arena *arena, cairn_classes *classes);
