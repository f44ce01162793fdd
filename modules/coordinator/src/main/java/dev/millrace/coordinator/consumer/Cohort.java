package dev.millrace.coordinator.consumer;

import dev.millrace.metadata.Topic;
import java.util.List;

/** The members that have one subscription, in order of id, and its topics, in order of name. */
record Cohort(List<Topic> topics, List<Member> members) {}
