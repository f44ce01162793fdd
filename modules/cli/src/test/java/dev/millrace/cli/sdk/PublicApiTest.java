package dev.millrace.cli.sdk;

import static com.tngtech.archunit.core.domain.JavaModifier.PROTECTED;
import static com.tngtech.archunit.core.domain.JavaModifier.PUBLIC;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaType;
import com.tngtech.archunit.core.domain.properties.HasModifiers;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What an application can see of the SDK. */
class PublicApiTest {
    private static final String SDK = "dev.millrace.client";
    /** Besides the SDK's own public classes. */
    private static final Pattern BORROWED =
            Pattern.compile("java\\..*|dev\\.millrace\\.proto\\.(v1\\..*|ErrorCode|Failure)"
                    + "|dev\\.millrace\\.records\\.(Codec|Header)|com\\.google\\.protobuf\\.(MessageLite|Parser)"
                    + "|io\\.micrometer\\.core\\.instrument\\.MeterRegistry");

    private static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .importPackages(SDK, "dev.millrace.bench", "dev.millrace.cli");

    @Test
    void noPublicSignatureNamesAnInternalType() {
        List<JavaClass> api = CLASSES.stream().filter(PublicApiTest::isApi).toList();

        assertThat(api).map(JavaClass::getSimpleName).contains("Millrace", "Admin", "GroupConsumer");
        assertThat(api)
                .allSatisfy(type -> assertThat(exposedBy(type).filter(exposed -> !isAllowed(exposed)))
                        .as("exposed by " + type.getName())
                        .isEmpty());
    }

    @Test
    void theCommandsAndTheBenchGetByWithThePublicApi() {
        noClasses()
                .that()
                .resideOutsideOfPackage(SDK + "..")
                .should()
                .dependOnClassesThat()
                .resideInAPackage(SDK + ".internal..")
                .check(CLASSES);
    }

    private static Stream<JavaClass> exposedBy(JavaClass type) {
        Stream<JavaClass> supertypes = Stream.concat(type.getSuperclass().stream(), type.getInterfaces().stream())
                .map(JavaType::getAllInvolvedRawTypes)
                .flatMap(types -> types.stream());
        Stream<JavaClass> members = type.getMembers().stream()
                .filter(PublicApiTest::isVisible)
                .flatMap(member -> member.getAllInvolvedRawTypes().stream());
        return Stream.concat(supertypes, members);
    }

    private static boolean isAllowed(JavaClass type) {
        return type.isPrimitive()
                || isApi(type)
                || BORROWED.matcher(type.getName()).matches();
    }

    private static boolean isApi(JavaClass type) {
        return type.getPackageName().equals(SDK) && isVisible(type);
    }

    private static boolean isVisible(HasModifiers each) {
        return each.getModifiers().contains(PUBLIC) || each.getModifiers().contains(PROTECTED);
    }
}
