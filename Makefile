BUILD ?= build
CFLAGS ?= -O2 -g
LLVM := /usr/lib/llvm-19
PACKAGES := glib-2.0 gio-2.0 jansson isl

WARNINGS := -std=gnu11 -Wall -Wextra -Wshadow -Werror
TOOL_FLAGS := -Isrc -I. -Iinclude -isystem $(LLVM)/include \
              $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PACKAGES)))
TOOL_LIBS := $(shell pkg-config --libs $(PACKAGES)) -L$(LLVM)/lib -lclang -lm

TOOL_SOURCES := $(shell find src layout -name '*.c')
TOOL_OBJECTS := $(TOOL_SOURCES:%.c=$(BUILD)/%.o)

all: $(TOOL_OBJECTS)

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(WARNINGS) $(CFLAGS) $(TOOL_FLAGS) -MMD -MP -c $< -o $@

-include $(TOOL_OBJECTS:.o=.d)
