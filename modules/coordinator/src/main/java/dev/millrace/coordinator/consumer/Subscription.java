package dev.millrace.coordinator.consumer;

import java.util.List;

/**
 * What a member reads.
 *
 * @param topics sorted, each once
 * @param pattern empty for none
 */
record Subscription(List<String> topics, String pattern) {
    static final Subscription NOTHING = new Subscription(List.of(), "");

    Subscription {
        topics = topics.stream().sorted().distinct().toList();
    }
}
