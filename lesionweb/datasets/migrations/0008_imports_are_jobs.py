from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("datasets", "0007_carry_over_imports")]

    operations = [
        migrations.RemoveField("import", "digest"),
        migrations.RemoveField("import", "problem"),
        migrations.RemoveField("import", "served_at"),
        migrations.RemoveField("import", "started_at"),
        migrations.RemoveField("import", "stopped"),
        migrations.RemoveField("import", "tries"),
        migrations.RemoveField("import", "worker"),
        migrations.RemoveField("importitem", "inverted"),
    ]
