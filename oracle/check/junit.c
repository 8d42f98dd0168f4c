#include "check/search.h"
#include "system/files.h"

#include <jansson.h>
#include <libxml/chvalid.h>
#include <libxml/parserInternals.h>
#include <libxml/tree.h>

/* XML cannot hold every byte that a kernel may print, even escaped. Free it with xmlFree. */
static xmlChar *xml_text(const char *text) {
    xmlChar *clean = xmlCharStrdup(text);
    for (int at = 0, size = xmlStrlen(clean); at < size;) {
        int length = size - at;
        const int character = xmlGetUTF8Char(clean + at, &length);
        xmlChar shortest[8];
        if (xmlIsCharQ(character) && xmlCopyCharMultiByte(shortest, character) == length)
            at += length;
        else
            clean[at++] = '?';
    }
    return clean;
}

static void set_text(xmlNode *node, const char *name, const char *text) {
    xmlChar *clean = xml_text(text);
    xmlNewProp(node, (const xmlChar *)name, clean);
    xmlFree(clean);
}

static void set_number(xmlNode *node, const char *name, int decimals, double value) {
    char text[32];
    snprintf(text, sizeof text, "%.*f", decimals, value);
    set_text(node, name, text);
}

static xmlNode *add_child(xmlNode *parent, const char *name, const char *text) {
    xmlChar *clean = text ? xml_text(text) : NULL;
    xmlNode *child = xmlNewTextChild(parent, NULL, (const xmlChar *)name, clean);
    xmlFree(clean);
    return child;
}

static xmlNode *add_test(xmlNode *suite, const search *done, const char *name, double seconds) {
    const generator_options *options = &done->source.options;
    message group = {"exactq"};
    if (done->judged)
        message_set(&group, "exactq.%s.%s", ref_op_name(options->op),
                    options->variant->dialect ? options->variant->dialect : "any");
    xmlNode *test = add_child(suite, "testcase", NULL);
    set_text(test, "classname", group.text);
    set_text(test, "name", name);
    set_number(test, "time", 3, seconds);
    return test;
}

static void add_kinds(xmlNode *suite, const search *done) {
    const case_source *cases = &done->source;
    double seconds = 0;
    int failures = 0, skipped = 0;
    for (size_t kind = 0; kind < KIND_COUNT; kind++) {
        const case_counts counts = cases->kinds[kind];
        if (counts.judged + counts.skipped == 0)
            continue;
        xmlNode *test = add_test(suite, done, kind_name(kind).text, done->seconds[kind]);
        seconds += done->seconds[kind];
        set_number(test, "assertions", 0, (double)counts.judged);
        if (done->explanations[kind]) {
            set_text(add_child(test, "failure", done->explanations[kind]), "message",
                     "differs from the reference");
            failures++;
        } else if (counts.judged == 0) {
            set_text(add_child(test, "skipped", NULL), "message", "the target skipped every case");
            skipped++;
        }
    }
    if (*done->stale.text) {
        set_text(add_child(add_test(suite, done, "known findings", 0), "failure", done->stale.text),
                 "message", "an entry is stale");
        failures++;
    }
    set_number(suite, "time", 3, seconds);
    set_number(suite, "failures", 0, failures);
    set_number(suite, "skipped", 0, skipped);
}

static void add_property(xmlNode *properties, const char *name, const char *value) {
    xmlNode *property = add_child(properties, "property", NULL);
    set_text(property, "name", name);
    set_text(property, "value", value);
}

/* What the suite's name leaves out. They come before the tests. */
static void add_properties(xmlNode *suite, const target *judged) {
    xmlNode *properties = xmlNewNode(NULL, (const xmlChar *)"properties");
    if (!xmlAddPrevSibling(suite->children, properties))
        xmlAddChild(suite, properties);
    add_property(properties, "emulated", judged->emulated ? "true" : "false");
    if (judged->vector_bits)
        add_property(properties, "vector_bits", judged->vector_bits);
    if (judged->built) {
        add_property(properties, "built_with", judged->built->options);
        add_property(properties, "compiler",
                     json_string_value(json_object_get(judged->built->facts, "compiler")));
    }
}

bool junit_write(const char *path, const search *done, const char *trouble, message *error) {
    FILE *file = output_open(path, error);
    if (!file)
        return false;
    xmlDoc *document = xmlNewDoc((const xmlChar *)"1.0");
    xmlDocSetRootElement(document, xmlNewNode(NULL, (const xmlChar *)"testsuites"));
    xmlNode *suite = add_child(xmlDocGetRootElement(document), "testsuite", NULL);
    set_text(suite, "name", done->judged ? done->judged->name : "exactq");
    add_kinds(suite, done);
    if (trouble)
        set_text(add_child(add_test(suite, done, "set-up", 0), "error", NULL), "message", trouble);
    set_number(suite, "errors", 0, trouble != NULL);
    set_number(suite, "tests", 0, (double)xmlChildElementCount(suite));
    if (done->judged && (done->judged->built || done->judged->emulated))
        add_properties(suite, done->judged);
    const bool written = xmlDocFormatDump(file, document, 1) > 0;
    xmlFreeDoc(document);
    return written ? outputs_commit(error) : message_fail(error, "%s: cannot be written", path);
}
