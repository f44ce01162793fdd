package dev.millrace.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class TextTest {
    @Test
    void plainTextIsOnlyQuoted() {
        assertThat(Text.quote("größe 🌊")).isEqualTo("'größe 🌊'");
    }

    @Test
    void textCannotForgeALineOrSteerATerminal() {
        String reverseDirection = Character.toString(0x202e);
        assertThat(Text.quote("a\nb\u001b[2J'\\" + reverseDirection)).isEqualTo("'a\\nb\\u001b[2J\\'\\\\\\u202e'");
    }

    @Test
    void longTextIsCutBetweenCharacters() {
        assertThat(Text.quote("🌊".repeat(1000))).isEqualTo("'" + "🌊".repeat(256) + "'... (1000 characters)");
    }
}
