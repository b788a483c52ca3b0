# SPDX-License-Identifier: GPL-2.0-only
"""Java's programs."""

from catalog import COMPILED, PROGRAMS_DIR, Program, compiled

OPENCV = "/usr/share/java/opencv.jar"
SOURCES = sorted((PROGRAMS_DIR / "java").glob("*.java"))
PERIODIC = "JDK_JAVA_OPTIONS=-XX:+UseG1GC -XX:G1PeriodicGCInterval=20 -XX:-G1PeriodicGCInvokesConcurrent"


class Java(Program):
    def is_installed(self) -> bool:
        return compiled("java", SOURCES, ["javac", "-Xlint:all,-path,-classfile", "-Werror", "-implicit:none",
                                          "-sourcepath", "", "-cp", OPENCV, "-d", ".", *map(str, SOURCES)])

    def command(self, watch: bool) -> list[str]:
        return ["java", "-cp", f"{OPENCV}:{COMPILED}/java", "-Djava.library.path=/usr/lib/jni", self.script]


PROGRAMS = [
    Java("java-frames", "OpenCV", "java", "Frames", own=PERIODIC),
    Java("java-zips", "zlib", "java", "Zips", own=PERIODIC),
    Java("java-buffers", "direct buffers", "java", "Buffers",
         own="JDK_JAVA_OPTIONS=-XX:MaxDirectMemorySize=32m"),
]
