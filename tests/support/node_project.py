"""A Node project with a past fix, under the hash that the docs give for one."""

import json


def a_fix_in_node(repo):
    package = {"name": "sum", "version": "1.0.0"}
    repo.commit(
        {
            "package.json": json.dumps(package | {"scripts": {"test": "node sum.test.js", "lint": "node -c sum.js"}}),
            "package-lock.json": json.dumps(package | {"lockfileVersion": 3, "packages": {"": package}}),
            ".npmrc": "audit=false\nupdate-notifier=false\noffline=true\n",
            "sum.js": "module.exports = (a, b) => a - b;\n",
        }
    )
    test = 'require("assert").equal(require("./sum")(1, 2), 3);\n'
    repo.commit({"sum.js": "module.exports = (a, b) => a + b;\n", "sum.test.js": test}, "Make sum add")
    repo.git("tag", "3f2a9c1")
