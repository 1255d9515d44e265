# shellcheck shell=bash
# JaCoCo 0.8.6 cannot read the classes of a newer JDK, so the fixture project is built with 17.
if ! compgen -G '/usr/lib/jvm/java-17-openjdk*/bin/javac' >/dev/null || ! have adb ||
    [ ! -e /usr/share/java/junit4.jar ] || [ ! -e /usr/share/java/org.jacoco.core.jar ]; then
    install_packages "openjdk-17-jdk-headless junit4 libjacoco-java adb" "java-17-openjdk-devel junit jacoco android-tools"
fi
conda_packages jvm gradle=9.3.1 ktlint=1.8.0
