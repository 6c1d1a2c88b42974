"""The programs in tests/java/debian, which use libraries as Debian packages them."""
from pathlib import Path

import pytest

from support.java.programs import Programs
from support.paths import TESTS

JARS = {
    "libnetty-java": ["netty-buffer", "netty-common"],
    "libtomcat10-embed-java": ["tomcat10-embed-core"],
    "libtomcat10-java": ["tomcat10-annotations-api"],
    "libactivemq-java": ["activemq-broker", "activemq-client", "geronimo-jms_1.1_spec", "hawtbuf",
                         "geronimo-j2ee-management-1.1-spec", "slf4j-api", "slf4j-nop",
                         "jackson-core", "jackson-databind", "jackson-annotations"],
    "libh2-java": ["h2"],
    "libzstd-jni-java": ["zstd-jni"],
    "libxerial-sqlite-jdbc-java": ["sqlite-jdbc"],
    "libjna-java": ["jna"],
    "libguava-java": ["guava"],
    "libcaffeine-java": ["caffeine"],
    "scala-library": ["scala-library"],
    "libclojure-java": ["clojure", "spec.alpha", "core.specs.alpha"],
    "libfastutil-java": ["fastutil"],
}


def build_with_libraries(programs, directory):
    jars = []
    for package, names in JARS.items():
        jars += [Path("/usr/share/java", f"{name}.jar") for name in names]
        if not all(jar.exists() for jar in jars):
            pytest.skip(f"needs the package {package}")
    sources = [*(TESTS / "java/debian").glob("*.java"), TESTS / "java/common/Fixture.java"]
    programs.jdk.compile(sources, directory, ":".join(map(str, jars)), release=11)
    return Programs(programs.jdk, directory, tuple(jars))
