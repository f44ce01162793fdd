package dev.millrace.metadata;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TopicNamesTest {
    @ParameterizedTest
    @ValueSource(strings = {"", ".", "..", "a b", "a/b", "caf\u00e9", "line\n"})
    void anIllegalNameIsRefusedOnOneLine(String name) {
        assertThat(TopicNames.check(name).orElseThrow().message()).doesNotContain("\n");
    }

    @Test
    void aNameHasUpTo249LegalCharacters() {
        assertThat(TopicNames.check("Az09._-" + "x".repeat(242))).isEmpty();
        assertThat(TopicNames.check("x".repeat(250)).orElseThrow().message()).contains("249");
    }
}
