package dev.millrace.server.settings;

import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One row of the table of node settings.
 *
 * @param defaultValue as a user would write it, or null where {@code help} says what happens without a value
 * @param syntax reads a value, or throws an {@link IllegalArgumentException} that says what to write instead
 */
record Setting<T>(String name, @Nullable String defaultValue, Function<String, T> syntax, String help) {}
