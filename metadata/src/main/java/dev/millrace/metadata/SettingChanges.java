package dev.millrace.metadata;

import java.util.Map;
import java.util.Set;

/**
 * A change to topic settings, by their names on a topic.
 *
 * @param unset these go back to their defaults
 * @param unsetOthers whether all that are not being set do
 */
public record SettingChanges(Map<String, String> set, Set<String> unset, boolean unsetOthers) {}
