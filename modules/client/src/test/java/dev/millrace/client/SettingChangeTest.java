package dev.millrace.client;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.proto.v1.AlterTopicRequest;
import java.util.Map;
import org.junit.jupiter.api.Test;

class SettingChangeTest {
    @Test
    void severalEditsOfOneListAllCount() {
        AlterTopicRequest request = SettingChange.NONE
                .append("one", "a")
                .append("one", "b")
                .subtract("other", "c")
                .subtract("other", "d,e")
                .forTopic("orders");

        assertThat(request.getAppendMap()).isEqualTo(Map.of("one", "a,b"));
        assertThat(request.getSubtractMap()).isEqualTo(Map.of("other", "c,d,e"));
    }
}
